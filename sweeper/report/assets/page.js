// What the scripts of a sweep's report and of a campaign's share.

const DATA = JSON.parse(byId("data").textContent);

// Template instances share their beginnings, so the end of a name is kept too.
function abridged(name, head, tail) {
  return name.length > head + tail + 1 ? `${name.slice(0, head)}…${name.slice(-tail)}` : name;
}

function includesAll(text, query) {
  const lower = text.toLowerCase();
  return query.toLowerCase().split(/\s+/).every((word) => lower.includes(word));
}

const flagWords = (flag) => DATA.flag_words[flag] || flag;

function flagBadge(flag) {
  return badge(flagWords(flag), "timeout", DATA.flags[flag]);
}

function whyNoValue(metric, verdict, reason) {
  return element("div", {}, element("code", {}, metric), " has no value: ", badge(verdict, verdict), ` ${reason}`);
}
