// Links into the page, and out of it.

const FEEDBACK_MS = 4000;

/** Splits a citation into text and links. A link shows its whole address, so it hides nothing. */
function withLinks(citation) {
  const pieces = citation.split(/\b(https?:\/\/[\w\-.~:/?#@!$&*+,;=%()]+)/i);
  return pieces.flatMap((piece, at) => (at % 2 ? linkAndPunctuation(piece) : [piece]));
}

function linkAndPunctuation(text) {
  const punctuation = text.includes("(") ? /[.,;:!?]+$/ : /[.,;:!?)]+$/;
  const address = text.replace(punctuation, "");
  // In https://nvidia.com@example.org, what reads as the site is only a user's name.
  const hasPlainHost = /^https?:\/\/[\w.-]+(:\d+)?([/?#]|$)/i.test(address);
  if (!hasPlainHost) return [text];
  const link = element("a", { href: address, target: "_blank", rel: "noopener noreferrer" }, address);
  return [link, text.slice(address.length)];
}

/** Wires a box with a button, a message, and a field that shows the link if it cannot be copied. */
function offerToCopyLink(box) {
  const [button, message, field] = ["button", "[role=status]", "input"].map((part) => box.querySelector(part));
  let timer;
  const reset = () => {
    clearTimeout(timer);
    message.textContent = "";
    field.hidden = true;
  };
  field.onblur = reset;
  button.onclick = async () => {
    reset();
    if (await copy(location.href, field)) {
      button.focus();
      field.hidden = true;
      message.textContent = location.protocol === "file:" ? "Copied. It leads to the file on this computer." : "Copied.";
      timer = setTimeout(reset, FEEDBACK_MS);
    } else {
      message.textContent = "The browser did not allow it. Copy the link from here:";
    }
  };
}

/** Says whether it copied the text. If not, the text is left selected in the field. */
async function copy(text, field) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that came over plain HTTP has no navigator.clipboard, and a browser may refuse it.
    Object.assign(field, { hidden: false, value: text });
    field.focus();
    field.select();
    return document.execCommand("copy");
  }
}
