import { config } from "copilot/lib/config.js";

export const DASHBOARDS = "embed/v1/dashboards";
export const FAVORITES = "embed/v1/favorites";
export const SUBSCRIPTIONS = "embed/v1/subscriptions";
export const WIDGETS = "embed/v1/widgets";

/** @param {{id: number}} dashboard */
export const pathOf = ({ id }) => `${DASHBOARDS}/${id}`;

/** @param {{id: number}} dashboard */
export const pageOf = ({ id }) => `${config.dashboardsUrl}#${id}`;

/** Tells the page and the start page's frame of a change made elsewhere, as in the chat. */
export const changes = new BroadcastChannel("copilot-dashboards");
