// Finds metrics by name. Nothing here touches the document.
// Near matches are chosen as in planning/search.py, and a test compares the two.

const NEAR_MATCHES = 6;
const ALIKE_SPELLINGS = 2;
const LEAST_LIKENESS = 0.85;
const LEAST_PRESET_LIKENESS = 0.8;

const unique = (list) => [...new Set(list)];
const isGlob = (word) => /[*?[]/.test(word);
const partsOf = (name) => name.toLowerCase().match(/[a-z0-9]+/g) || [];

/** Only ncu's names have suffixes, and all of them have two underscores. */
const baseOf = (name) => name.match(/^(\w+__\w+)\.[\w.]*$/)?.[1] ?? name;

class Search {
  /** `caches` and `topics` give the words that people know some parts of names by. */
  constructor(names, caches, topics) {
    this.names = names;
    this.bases = new Set(names.map((name) => baseOf(name.toLowerCase())));
    this.caches = new Map(Object.entries(caches));
    this.topics = Object.entries(topics);
  }

  /** Splits what was typed into terms, each with its `text` and the `names` that it matches. */
  terms(typed) {
    const text = typed.toLowerCase().trim();
    if (!text) return [];
    // The name of a perf event can have commas in it.
    if (this.isName(text)) return [this.term([text])];
    const unquoted = text.replace(/["'`‘’“”\u200b]/g, " ").replace(/^\s*--(metrics|events)[ =]/, "");
    return unquoted.split(",").flatMap((item) => this.termsOfItem(item));
  }

  /** Words narrow a search ("read bytes"), but whole names and globs make a list ("ipc flop_*"). */
  termsOfItem(item) {
    const words = item.match(/\S+/g);
    if (!words) return [];
    const together = this.term(words);
    const isWhole = (word) => this.isName(word) || isGlob(word);
    const isList = together.names.length ? words.every(isWhole) : words.some(isWhole);
    return isList ? words.map((word) => this.term([word])) : [together];
  }

  isName(word) {
    return this.bases.has(baseOf(word));
  }

  term(words) {
    const tests = words.map(testFor);
    let names = this.names.filter((name) => tests.every((test) => test(name.toLowerCase())));
    if (!names.length) {
      names = this.names.filter((name) => words.every((word) => this.about(name).includes(word)));
    }
    return { text: words.join(" "), names };
  }

  about(name) {
    const caches = partsOf(name).filter((part) => this.caches.has(part));
    const topics = this.topics.filter(([part]) => name.includes(part));
    const words = [...caches.map((part) => `${this.caches.get(part)} cache`), ...topics.map(([, topic]) => topic)];
    return [name.toLowerCase(), ...words].join(" ");
  }

  wordsOf(name) {
    return partsOf(name).map((part) => this.caches.get(part) || part);
  }

  /**
   * Gives the offered names that are spelled alike, those of the same unit, their preset, and then others.
   * Each is a `{name}` or a `{preset}`.
   */
  nearMatches(name, offered, presets) {
    const wanted = this.wordsOf(name);
    const distinct = unique(wanted);
    const leastShared = distinct.length > 1 ? 2 : 1;
    const related = offered
      .map((each) => {
        const words = this.wordsOf(each);
        return { name: each, words, shared: distinct.filter((word) => words.includes(word)).length };
      })
      .filter(({ shared }) => shared >= leastShared)
      .sort((a, b) => b.shared - a.shared || a.name.length - b.name.length || inOrder(a.name, b.name));
    const quantity = (words) => words.slice(-2).join(" ");
    const sameUnit = related.filter(({ words }) => words[0] === wanted[0]);
    const sameQuantity = related.filter(({ words }) => quantity(words) === quantity(wanted));
    const namesOf = (list) => list.map((each) => each.name);
    const alike = spelledAlike(name, offered, LEAST_LIKENESS).slice(0, ALIKE_SPELLINGS);
    const best = unique([...alike, ...namesOf(sameUnit).slice(0, NEAR_MATCHES / 2)]);
    const names = unique([...best, ...namesOf(sameQuantity), ...namesOf(related)]);
    const near = names.slice(0, NEAR_MATCHES).map((each) => ({ name: each }));
    const [mistyped] = spelledAlike(name, Object.keys(presets), LEAST_PRESET_LIKENESS);
    const preset = presetOf(namesOf(sameUnit), presets);
    if (preset && preset !== mistyped && !alike.length) near.splice(best.length, 0, { preset });
    return mistyped ? [{ preset: mistyped }, ...near] : near;
  }
}

/** Gives the preset that has the most of these metrics, if any has one. */
function presetOf(names, presets) {
  const count = (title) => presets[title].filter((name) => names.includes(name)).length;
  const titles = Object.keys(presets).filter(count);
  return titles.sort((a, b) => count(b) - count(a))[0];
}

/** Makes the test of whether a name, in lower case, matches a glob or has a word in it. */
function testFor(word) {
  const stem = word.split(".")[0];
  const hasSuffix = stem && stem !== word;
  const matchesWord = isGlob(word) ? globTest(word) : (name) => name.includes(word);
  const matchesStem = isGlob(stem) ? globTest(stem) : (base) => base.endsWith(stem);
  return (name) => matchesWord(name) || (hasSuffix && name.includes("__") && matchesStem(baseOf(name)));
}

function globTest(glob) {
  const pattern = glob.replace(/\*+|\?|\[!?[^\]]+\]|\W/g, (piece) => {
    if (piece.startsWith("*")) return ".*";
    if (piece === "?") return ".";
    if (piece.length === 1) return `\\${piece}`;
    return piece.replace(/[\\^]/g, "\\$&").replace(/^\[!/, "[^");
  });
  try {
    const expression = new RegExp(`^${pattern}$`);
    return (name) => expression.test(name);
  } catch {
    return () => false; // A range such as [z-a] holds nothing.
  }
}

function inOrder(a, b) {
  if (a === b) return 0;
  return a < b ? -1 : 1;
}

/** Chooses as Python's difflib.get_close_matches does. */
function spelledAlike(name, offered, leastLikeness) {
  const likeness = (other, inCommon) => (2 * inCommon) / (name.length + other.length);
  return offered
    .filter((other) => likeness(other, lettersInCommon(other, name)) >= leastLikeness)
    .map((other) => ({ other, score: likeness(other, lettersInRuns(other, name)) }))
    .filter(({ score }) => score >= leastLikeness)
    .sort((a, b) => b.score - a.score || inOrder(b.other, a.other))
    .map(({ other }) => other);
}

/** Counts letters in any order. It is quick, and never less than `lettersInRuns`. */
function lettersInCommon(a, b) {
  let left = b;
  for (const letter of a) left = left.replace(letter, "");
  return b.length - left.length;
}

/** Counts the longest run of letters that both have, and likewise to its left and its right. */
function lettersInRuns(a, b) {
  let longest = { inA: 0, inB: 0, length: 0 };
  for (let inA = 0; inA < a.length; inA++) {
    for (let inB = 0; inB < b.length; inB++) {
      let length = 0;
      while (inA + length < a.length && a[inA + length] === b[inB + length]) length++;
      if (length > longest.length) longest = { inA, inB, length };
    }
  }
  const { inA, inB, length } = longest;
  if (!length) return 0;
  const before = lettersInRuns(a.slice(0, inA), b.slice(0, inB));
  const after = lettersInRuns(a.slice(inA + length), b.slice(inB + length));
  return before + length + after;
}
