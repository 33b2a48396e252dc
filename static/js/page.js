// How the reading screen's scripts reach its markup.

export const find = (name) => document.querySelector(`[data-${name}]`);

// Only for HTML that the server drew, and so escaped.
export function parsed(html) {
  return Object.assign(document.createElement("template"), { innerHTML: html }).content.firstElementChild;
}
