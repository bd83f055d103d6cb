// A data block's menu. It is loaded by its first click, and so opens at once.

import { config } from "copilot/lib/config.js";
import { download } from "copilot/lib/download.js";
import { useFeature } from "copilot/lib/features.js";
import { useAction } from "copilot/lib/hooks.js";
import { gettext } from "copilot/lib/i18n.js";
import { lazy } from "copilot/lib/lazy.js";
import { Dialog } from "copilot/ui/dialog.js";
import { Menu } from "copilot/ui/menu.js";
import { Alert, Failure } from "copilot/ui/status.js";
import { ChartColumn, Clock, Code, Download, History, LayoutGrid } from "copilot/vendor/icons.js";
import { html, useLayoutEffect, useRef, useState } from "copilot/vendor/preact.js";
import { runRequest, specOf } from "./requests.js";

/** @typedef {import("./types.js").BlockProps} BlockProps @typedef {import("./types.js").Block} Block */

/** @type {Record<string, string>} */
const SWITCHES = {
  bar: gettext("Show as bars"),
  line: gettext("Show as a line"),
  area: gettext("Show as an area"),
  donut: gettext("Show as a donut"),
  heatmap: gettext("Show as a heatmap"),
  scatter: gettext("Show as points"),
};

const EXPORTS = { xlsx: gettext("Export as XLSX"), csv: gettext("Export as CSV") };

const Explore = lazy(async () => (await import("./explore/builder.js")).Explore);

// Saving is the dashboards app's, where that is installed and switched on.
const saving = config.blockActions && (await import(config.blockActions).catch(() => null));

/** @param {BlockProps & {original: Block, onSwitch: (look: object) => void, onAbout: () => void}} props */
export function Actions({ original, onSwitch, onAbout, ...props }) {
  const { block, api, actions } = props;
  const [open, setOpen] = useState(/** @type {{Dialog: any, control?: string} | null} */ (null));
  const exporting = useAction();
  /** @type {{label: string, icon?: any, Dialog: any}[]} */
  const savers = [
    ...((useFeature("own_dashboards") && saving?.actions) || []),
    ...(useFeature("subscribe") && saving ? [saving.subscribing] : []),
  ];
  const holder = useRef(/** @type {HTMLElement | null} */ (null));
  useLayoutEffect(() => {
    const button = holder.current?.querySelector("button");
    button?.focus();
    button?.click();
  }, []);

  /** @type {(title: string, content: any) => void} */
  const tell = (title, content) =>
    setOpen({
      Dialog: () => html`<${Dialog} title=${title} onClose=${() => setOpen(null)}>${content}<//>`,
    });

  /** @param {string} format @param {string} title */
  async function exportAs(format, title) {
    const cut = gettext("The file holds only the first rows. Narrow the question to get the rest.");
    try {
      if (!(await save(props, format))) tell(title, html`<${Alert} tone="warning">${cut}<//>`);
    } catch (error) {
      tell(title, html`<${Failure} error=${error} />`);
    }
  }

  const others = (original.alternatives ?? []).filter(({ type }) => type !== block.type);
  const items = [
    block.type !== original.type && {
      label: gettext("Show as at first"),
      icon: History,
      onSelect: () => onSwitch({}),
    },
    ...others.map((look) => ({
      label: SWITCHES[look.type],
      icon: ChartColumn,
      onSelect: () => onSwitch({ ...look, notAdded: "" }),
    })),
    ...(props.isPreview ? [] : explorations(block)).map(({ control, ...item }) => ({
      ...item,
      onSelect: () => setOpen({ Dialog: Explore, control }),
    })),
    block.source.tool !== "sealed" && {
      label: gettext("Show the query"),
      icon: Code,
      onSelect: onAbout,
    },
    ...Object.entries(exporting.busy ? {} : EXPORTS).map(([format, label]) => ({
      label,
      icon: Download,
      onSelect: () => exporting.run(() => exportAs(format, label)),
    })),
    ...(actions ?? savers.map((saver) => ({ ...saver, onSelect: () => setOpen(saver) }))),
    ...(props.dialogs || []).map((item) => ({ ...item, onSelect: () => setOpen(item) })),
  ];
  return html`${exporting.busy && html`<span class="spinner" role="status" aria-label=${gettext("Exporting")} />`}
    <div ref=${holder}><${Menu} label=${gettext("Options")} items=${items} /></div>
    ${open && html`<${open.Dialog} block=${block} api=${api} filters=${props.filters} values=${props.values} widget=${props.widget} control=${open.control} onClose=${() => setOpen(null)} />`}`;
}

/** The ways to ask a `query` block's question differently, each with the control that it starts at.
 * @param {Block} block */
function explorations({ source, isDrilled, hints = {} }) {
  if (source.tool !== "query_metrics" || isDrilled) return [];
  const hasBucket = Object.values(hints).some(({ bucket }) => bucket);
  return [
    { control: "period", icon: Clock, label: gettext("Change the period…") },
    ...(hasBucket
      ? [{ control: "bucket", icon: Clock, label: gettext("Change the interval…") }]
      : []),
    { control: "breakdown", icon: LayoutGrid, label: gettext("Break down by…") },
  ];
}

/** Returns whether the file holds every row. @param {BlockProps} props @param {string} format */
async function save({ block, api, filters, values }, format) {
  const body = { block: specOf(block), format, ...runRequest(filters, values) };
  const response = await api.fetch("embed/v1/blocks/export", { method: "POST", body });
  await download(response);
  return response.headers.get("X-Truncated") !== "true";
}
