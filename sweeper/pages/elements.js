// What the pages' scripts build their content with.

const byId = (id) => document.getElementById(id);
const thousands = (count) => count.toLocaleString("en");

// Strings become text nodes, so no data is ever read as HTML. A falsy child is left out.
function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children.filter(Boolean));
  return made;
}

function badge(text, tone, title = "") {
  return element("span", { className: `badge is-${tone}`, title }, text);
}

function notice(text, tone) {
  return element("p", { className: `notice is-${tone}` }, text);
}
