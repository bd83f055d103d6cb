from base64 import b64encode
from io import BytesIO

from PIL import Image, ImageDraw
from playwright.sync_api import expect

HAND_OVER = """({ how, base64 }) => {
    const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
    const data = new DataTransfer();
    data.items.add(new File([bytes], `${how}.png`, { type: "image/png" }));
    const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
    const event = how === "paste" ? new ClipboardEvent(how, options) : new DragEvent(how, options);
    document.querySelector("textarea").dispatchEvent(event);
}"""


def png(colour):
    buffer = BytesIO()
    Image.new("RGB", (240, 160), colour).save(buffer, "PNG")
    return buffer.getvalue()


def pick(chat, name, content, media_type="image/png"):
    with chat.page.expect_file_chooser() as chooser:
        chat.button("Attach a file or an image").click()
    chooser.value.set_files({"name": name, "mimeType": media_type, "buffer": content})


def test_images_are_picked_pasted_or_dropped_and_reach_the_model(chat, model, visitor):
    visitor.expect_error("400")
    pick(chat, "pick.png", png("teal"))
    for how, colour in {"paste": "orange", "drop": "purple"}.items():
        chat.evaluate(HAND_OVER, {"how": how, "base64": b64encode(png(colour)).decode()})
    pick(chat, "notes.png", b"only text")
    expect(chat.frame.get_by_role("alert")).to_contain_text("notes.png: This is not a readable")
    expect(chat.frame.locator(".tray img")).to_have_count(3)
    chat.audit("attaching")
    chat.button("Remove image").nth(1).click()

    model.queue("Two plain colours.")
    chat.ask("What are these?")
    sent = str(model.requests[0].messages[-1]["content"])
    has = {one: b64encode(png(one)).decode() in sent for one in ("teal", "orange", "purple")}
    assert has == {"teal": True, "orange": False, "purple": True}

    visitor.page.reload()
    pictures = chat.log.get_by_role("img")
    expect(pictures).to_have_count(2)
    expect(pictures.first).to_have_js_property("naturalWidth", 240)
    chat.audit("images")
    pictures.first.click()
    expect(chat.frame.get_by_role("dialog").get_by_role("img")).to_be_visible()
    chat.photograph("enlarged")


def test_a_photo_past_the_servers_limit_and_a_tall_screenshot_are_attached(chat):
    photo, screenshot = BytesIO(), BytesIO()
    exif = Image.Exif()
    exif[0x0112] = 6  # orientation: a quarter turn
    Image.new("L", (10_000, 7500), "gray").save(photo, "JPEG", exif=exif)
    page = Image.new("RGB", (800, 4000), "white")
    ImageDraw.Draw(page).text((20, 20), "\n".join(f"Line {n}" for n in range(140)), 0, font_size=24)
    page.save(screenshot, "PNG")
    pick(chat, "photo.jpg", photo.getvalue(), "image/jpeg")
    pick(chat, "page.png", screenshot.getvalue())

    upright = chat.frame.get_by_role("img", name="photo.jpg")
    expect(upright).to_have_js_property("naturalHeight", 2000, timeout=30_000)
    expect(upright).to_have_js_property("naturalWidth", 1500)
    chat.frame.get_by_role("img", name="page.png").click()
    enlarged = chat.frame.get_by_role("dialog").get_by_role("img")
    expect(enlarged).to_have_js_property("naturalHeight", 4000)
    box = enlarged.bounding_box()
    assert box["width"] > 250 and round(box["height"] / box["width"]) == 5
    chat.audit("tall image")


def test_an_image_for_a_model_that_cannot_see_is_refused_before_it_is_uploaded(visitor, page):
    def as_for_a_local_model(route):
        about = route.fetch().json()
        route.fulfill(json={**about, "images": {"max": 4, "refusal": "It cannot see."}})

    page.route("**/capabilities?*", as_for_a_local_model)
    visitor.sign_in("ana")
    visitor.go("/admin/")
    chat = visitor.open_chat()
    expect(chat.text("How can I help")).to_be_visible()
    pick(chat, "pick.png", png("teal"))
    expect(chat.frame.get_by_role("alert")).to_have_text("It cannot see.")
    assert not any("v1/attachments" in request.url for request in visitor.requests)
