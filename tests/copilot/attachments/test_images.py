from base64 import b64decode, b64encode, urlsafe_b64decode
from datetime import timedelta
from io import BytesIO

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test.client import MULTIPART_CONTENT
from django.utils import timezone
from PIL import Image

from copilot.attachments.models import Attachment, get_storage
from copilot.testing import Answer, scripted_model

pytestmark = pytest.mark.django_db(transaction=True)

URL = "/embed/v1/attachments"


def image(format="PNG", size=(40, 20), **options):
    buffer = BytesIO()
    Image.new("RGB", size, "teal").save(buffer, format, **options)
    return buffer.getvalue()


def upload(client, content):
    return client.post(URL, {"file": SimpleUploadedFile("../a.png", content)}, MULTIPART_CONTENT)


def send(client, *ids):
    body = {"message": "Look", "attachments": ids, "conversationId": "c"}
    response = client.post("/embed/v1/chat", body)
    return Answer.from_response(response) if response.streaming else response


def test_an_image_is_its_owners_alone(api, ana, bruno):
    id = upload(api(ana), image("JPEG")).json()["id"]
    response = api(ana).get(f"{URL}/{id}")
    assert (response["Content-Type"], response.content) == ("image/jpeg", image("JPEG"))
    for stranger in (api(bruno), api(ana, tenant="east")):
        assert stranger.get(f"{URL}/{id}").status_code == 404
        with scripted_model(sees_images=True):
            assert send(stranger, id).status_code == 404
    assert api(ana).get(f"{URL}/not-an-id").status_code == 404
    assert id not in Attachment.objects.get().path


def test_the_storage_never_holds_the_image_itself(api, ana):
    id = upload(api(ana), image()).json()["id"]
    with get_storage().open(Attachment.objects.get().path) as file:
        stored = file.read()
    assert image()[:8] not in stored + urlsafe_b64decode(stored)
    assert api(ana).get(f"{URL}/{id}").content == image()


def test_an_image_that_0_1_0_stored_unencrypted_opens(api, ana):
    path = get_storage().save("copilot/attachments/old", BytesIO(image()))
    old = Attachment.objects.create(user=ana, path=path, media_type="image/png")
    assert api(ana).get(f"{URL}/{old.pk}").content == image()


@pytest.mark.parametrize(
    "content",
    [b"", b'<svg xmlns="http://www.w3.org/2000/svg"/>', image()[:60], image("TIFF")],
    ids=["empty", "svg", "cut short", "tiff"],
)
def test_what_is_no_image_is_refused(api, ana, content):
    assert upload(api(ana), content).json()["error"] == "not_an_image"


def test_a_request_without_a_file_is_refused(api, ana):
    assert api(ana).post(URL, {"file": "x"}).json()["error"] == "bad_request"


@pytest.mark.parametrize(
    ("setting", "value", "status"),
    [
        ("COPILOT_MAX_IMAGE_BYTES", 10, 413),
        ("COPILOT_MAX_IMAGE_PIXELS", 10, 413),
        ("COPILOT_MAX_UNSENT_IMAGES", 0, 429),
    ],
)
def test_a_limit_names_its_setting(api, ana, settings, setting, value, status):
    setattr(settings, setting, value)
    response = upload(api(ana), image())
    assert response.status_code == status
    assert setting in response.json()["message"]


def test_a_photo_is_turned_upright_shrunk_and_stripped(api, ana):
    exif = Image.Exif()
    exif[0x0112], exif[0x010F] = 6, "Camera maker"  # orientation: a quarter turn
    id = upload(api(ana), image("JPEG", (3000, 1500), exif=exif)).json()["id"]
    stored = Image.open(BytesIO(api(ana).get(f"{URL}/{id}").content))
    assert (stored.size, dict(stored.getexif())) == ((1000, 2000), {})


def test_images_reach_the_model_in_later_turns_and_go_with_the_conversation(api, ana):
    client = api(ana)
    id = upload(client, image()).json()["id"]
    with scripted_model("Teal.", "Still teal.", sees_images=True) as model:
        send(client, id)
        send(client)
    assert model.requests[1].messages[0].images[0].base64 == b64encode(image()).decode()

    path = Attachment.objects.get().path
    assert get_storage().exists(path)
    client.delete("/embed/v1/conversations/c")
    assert not get_storage().exists(path)


def test_a_tall_screenshot_is_stored_whole_and_reaches_the_model_as_tiles(api, ana):
    client = api(ana)
    ids = [upload(client, one).json()["id"] for one in (image(), image(size=(600, 4000)))]
    assert Image.open(BytesIO(client.get(f"{URL}/{ids[1]}").content)).size == (600, 4000)
    with scripted_model("A page.", "The same page.", sees_images=True) as model:
        send(client, *ids)
        send(client)
    first, again = (request.messages[0] for request in model.requests)
    sizes = [Image.open(BytesIO(b64decode(one.base64))).size for one in first.images]
    assert sizes == [(40, 20), (600, 1400), (600, 1400), (600, 1400)]
    assert "Images 2 to 4 of this message are one long image" in first.content
    assert again == first


def test_a_model_that_cannot_see_says_so_and_the_conversation_goes_on(api, ana):
    client = api(ana)
    id = upload(client, image()).json()["id"]
    with scripted_model("Teal.", sees_images=True):
        send(client, id)
    with scripted_model("In words, then.", sees_images=False) as model:
        assert "cannot see images" in send(client, id).json()["message"]
        send(client)
    earlier = model.requests[0].messages[0]
    assert earlier.images == ()
    assert "cannot see" in earlier.content


def test_a_fifth_image_is_refused(api, ana):
    client = api(ana)
    ids = [upload(client, image()).json()["id"] for _ in range(5)]
    with scripted_model(sees_images=True):
        assert "COPILOT_MAX_IMAGES" in send(client, *ids).json()["message"]


def test_an_image_that_was_never_sent_is_removed_after_a_day(api, ana):
    upload(api(ana), image())
    Attachment.objects.update(created_at=timezone.now() - timedelta(hours=25))
    kept = upload(api(ana), image()).json()["id"]
    assert str(Attachment.objects.get().pk) == kept
