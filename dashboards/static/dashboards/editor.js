// A dashboard while its owner edits it. Every change is saved at once.

import { api } from "copilot/lib/api.js";
import { gettext, interpolate } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Icon } from "copilot/ui/button.js";
import { Menu } from "copilot/ui/menu.js";
import { GripVertical, Maximize2 } from "copilot/vendor/dashboard-icons.js";
import {
  ArrowDown,
  ArrowLeft,
  ArrowRight,
  ArrowUp,
  Funnel,
  Pencil,
  X,
} from "copilot/vendor/icons.js";
import { html, useState } from "copilot/vendor/preact.js";
import { Grid, Widget } from "./grid.js";
import { settled, stepped } from "./layout.js";
import { TitleDialog } from "./naming.js";
import { WIDGETS } from "./paths.js";

/** @typedef {import("./types.js").Summary} Summary @typedef {import("./layout.js").Step} Step */
/** @typedef {{step: (widget: Summary, step: Step) => void, rename: (widget: Summary) => void, remove: (widget: Summary) => void, pickFields?: (widget: Summary) => void}} Edits */

const Arranger = lazy(async () => (await import("./arranger.js")).Arranger);

const forward = document.dir === "rtl" ? -1 : 1;
const STEPS = [
  { key: "ArrowUp", step: { y: -1 }, icon: ArrowUp, label: gettext("Move up") },
  { key: "ArrowDown", step: { y: 1 }, icon: ArrowDown, label: gettext("Move down") },
  { key: "ArrowLeft", step: { x: -forward }, icon: ArrowLeft, label: gettext("Move left") },
  { key: "ArrowRight", step: { x: forward }, icon: ArrowRight, label: gettext("Move right") },
  { key: "Shift+ArrowRight", step: { w: 1 }, icon: Maximize2, label: gettext("Wider") },
  { key: "Shift+ArrowLeft", step: { w: -1 }, icon: Maximize2, label: gettext("Narrower") },
  { key: "Shift+ArrowDown", step: { h: 1 }, icon: Maximize2, label: gettext("Taller") },
  { key: "Shift+ArrowUp", step: { h: -1 }, icon: Maximize2, label: gettext("Shorter") },
];

/** @param {import("./board.js").BoardProps & {run: import("./results.js").Results, onPickFields: Edits["pickFields"]}} props */
export function Editor({ dashboard, shelf, run, isNarrow, onPickFields }) {
  const [renaming, setRenaming] = useState(/** @type {Summary | null} */ (null));
  const [news, setNews] = useState("");
  const { layout, widgets } = dashboard;
  const arrange = (/** @type {typeof layout} */ next) => shelf.arrange(dashboard, next);

  /** @type {Edits} */
  const edits = {
    step({ id, title }, step) {
      const next = stepped(layout, id, step);
      const { x, y, w, h } = next.filter(({ widgetId }) => widgetId === id)[0];
      const place = gettext("%(title)s: column %(x)s, row %(y)s, %(w)s wide, %(h)s tall.");
      setNews(interpolate(place, { title, x: x + 1, y: y + 1, w, h }));
      arrange(next);
    },
    rename: setRenaming,
    pickFields: dashboard.filters.length ? onPickFields : undefined,
    remove: ({ id }) => arrange(settled(layout.filter(({ widgetId }) => widgetId !== id))),
  };

  /** @param {number} widgetId */
  function contentOf(widgetId) {
    const widget = widgets.find(({ id }) => id === widgetId);
    return html`<${Editable} widget=${widget} run=${run} edits=${edits} fill />`;
  }

  /** @param {string} title */
  const rename = (title) => api.patch(`${WIDGETS}/${renaming?.id}`, { title }).then(shelf.reload);

  const help = isNarrow
    ? gettext("To move and resize widgets, use a wider screen.")
    : gettext(
        "Drag a widget to move it, or its corner to resize it. With the keyboard, the arrows move it, and Shift with the arrows resizes it.",
      );
  return html`<p id="board-help" class="muted small no-print">${help}</p>
    <p class="visually-hidden" role="status">${news}</p>
    ${
      isNarrow
        ? html`<${Grid} dashboard=${dashboard} run=${run} isNarrow Content=${Editable} edits=${edits} />`
        : html`<${Arranger} layout=${layout} contentOf=${contentOf} onChange=${arrange} />`
    }
    ${renaming && html`<${TitleDialog} title=${gettext("Rename widget")} initial=${renaming.title} onSubmit=${rename} onClose=${() => setRenaming(null)} />`}`;
}

/** @param {{widget: Summary, run: import("./results.js").Results, fill: boolean, edits: Edits}} props */
function Editable({ edits, ...props }) {
  const { widget, fill: isMovable } = props;
  const title = widget.title || gettext("Untitled");

  /** @param {KeyboardEvent} event */
  function onKeyDown(event) {
    const found = STEPS.find(({ key }) => key === (event.shiftKey ? "Shift+" : "") + event.key);
    if (!found || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    edits.step(widget, found.step);
  }

  const items = [
    { label: gettext("Rename"), icon: Pencil, onSelect: () => edits.rename(widget) },
    edits.pickFields && {
      label: gettext("Fields for the filters"),
      icon: Funnel,
      onSelect: () => edits.pickFields?.(widget),
    },
    ...(isMovable ? STEPS : []).map((each) => ({
      ...each,
      onSelect: () => edits.step(widget, each.step),
    })),
    { label: gettext("Remove"), icon: X, danger: true, onSelect: () => edits.remove(widget) },
  ];
  return html`<div class="board-editable">
    <div inert><${Widget} ...${props} /></div>
    ${
      isMovable &&
      html`<div class="board-handle no-print" role="application" tabindex="0" aria-label=${title}
        aria-describedby="board-help" onKeyDown=${onKeyDown}><${Icon} icon=${GripVertical} /></div>`
    }
    <div class="board-edits no-print">
      <${Menu} label=${interpolate(gettext("Actions for %(title)s"), { title })} items=${items} />
    </div>
  </div>`;
}
