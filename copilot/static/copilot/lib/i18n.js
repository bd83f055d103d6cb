// Django's JavaScript catalog, which the page holds inline.

const { django } = /** @type {any} */ (window);

export const language = document.documentElement.lang;

/** @type {(message: string) => string} */
export const gettext = django.gettext;

/** @type {(singular: string, plural: string, count: number) => string} */
export const ngettext = django.ngettext;

/** Fills `%(name)s`. @type {(format: string, values: Record<string, unknown>) => string} */
export const interpolate = (format, values) => django.interpolate(format, values, true);
