// Search, filters, the theme and copying. The page reads whole without any of this.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const comparable = (text) => text.normalize("NFKC").toLowerCase();

// What an item itself says. Its buttons, labels and counts are the same on every item, and are not searched.
const OWN_WORDS = "h3, h4, blockquote, .next > span, .id, .steps bdi, .steps samp, .patterns, .own";
const NOTHING_WANTED = { words: "", status: "", kind: "" };

const search = document.getElementById("search");
const kind = document.getElementById("kind");
const statusButtons = all(".filters button");
const ownParts = (item) => all(OWN_WORDS, item).filter((part) => !part.parentElement.closest(OWN_WORDS));
const textOf = (item) => comparable(ownParts(item).map((part) => part.textContent).join("\n"));
const texts = new Map(all("[data-item]").map((item) => [item, textOf(item)]));
let wanted = NOTHING_WANTED;
let unfolded = [];

// `wanted` alone says what is shown, and lives in the page's history entry, so that Back restores controls and rows alike.
function want(change) {
  wanted = { ...wanted, ...change };
  show();
  history.replaceState(wanted, "");
}

function show() {
  const words = comparable(wanted.words).split(/\s+/).filter(Boolean);
  const fits = (item, choice) =>
    ["status", "kind"].every((name) => !choice[name] || !item.dataset[name] || item.dataset[name] === choice[name]) &&
    words.every((word) => texts.get(item).includes(word));
  const findings = (choice) => all(".finding").filter((item) => fits(item, { ...wanted, ...choice })).length;

  for (const mark of all("mark")) mark.replaceWith(mark.textContent);
  for (const details of unfolded) details.open = false;
  unfolded = [];
  for (const item of texts.keys()) {
    item.hidden = !fits(item, wanted);
    if (!item.hidden && words.length) markMatches(item, words);
  }
  for (const list of all("[data-list]")) {
    list.querySelector(".none").hidden = all("[data-item]", list).some((item) => !item.hidden);
  }
  const narrowed = Boolean(words.length || wanted.status || wanted.kind);
  if (narrowed) unfold(all("#change .more"));
  document.body.classList.toggle("searching", words.length > 0);
  document.body.classList.toggle("narrowed", narrowed);

  if (search.value !== wanted.words) search.value = wanted.words;
  if (kind) kind.value = wanted.kind;
  for (const button of statusButtons) {
    button.setAttribute("aria-pressed", button.value === wanted.status);
    button.querySelector("span").textContent = findings({ status: button.value });
  }
  for (const option of all("#kind option[data-name]")) {
    option.textContent = `${option.dataset.name} (${findings({ kind: option.value })})`;
  }
  const shown = [...texts.keys()].filter((item) => !item.hidden).length;
  const told = words.length ? `${shown} of ${texts.size} items match “${wanted.words.trim()}”.` : "";
  document.getElementById("matches").textContent = told;
}

function unfold(folds) {
  for (const details of folds.filter((details) => details && !details.open)) {
    details.open = true;
    unfolded.push(details);
  }
}

// Marks each word wherever it stands, and unfolds its first place if that is in the evidence.
function markMatches(item, words) {
  item.normalize();
  for (const word of words) {
    const marks = ownParts(item).flatMap((part) => textNodes(part).flatMap((node) => markIn(node, word)));
    unfold([marks[0]?.closest("details")]);
  }
}

function textNodes(node) {
  return node.nodeType === Node.TEXT_NODE ? [node] : [...node.childNodes].flatMap(textNodes);
}

function markIn(node, word) {
  if (!comparable(node.data).includes(word) || node.parentElement.matches("mark")) return [];
  // Folding changes lengths, so each folded character keeps the span of the letter that it came from.
  const letters = [...node.data.matchAll(/[^][\p{M}\uff9e\uff9f]*/gu)];
  const spans = letters.flatMap(({ 0: letter, index }) => Array(comparable(letter).length).fill([index, index + letter.length]));
  const folded = letters.map(([letter]) => comparable(letter)).join("");
  const marks = [];
  for (let at = folded.lastIndexOf(word); at >= 0; at = folded.slice(0, at).lastIndexOf(word)) {
    const range = new Range();
    range.setStart(node, spans[at][0]);
    range.setEnd(node, Math.min(spans[at + word.length - 1][1], node.length));
    marks.unshift(document.createElement("mark"));
    range.surroundContents(marks[0]);
  }
  return marks;
}

search.addEventListener("input", () => {
  window.scrollTo(0, 0);
  want({ words: search.value });
});
kind?.addEventListener("change", () => want({ kind: kind.value }));
for (const button of statusButtons) {
  button.addEventListener("click", () => want({ status: button.value === wanted.status ? "" : button.value }));
}

// A link to a section that the search has hidden ends the search. Back brings it again.
for (const link of all("a[href^='#']")) {
  link.addEventListener("click", (event) => {
    const section = document.querySelector(link.hash);
    event.preventDefault();
    history.pushState(wanted, "", link.hash);
    if (!section.checkVisibility()) want({ words: "" });
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  });
}
for (const arrival of ["pageshow", "popstate"]) addEventListener(arrival, () => want(history.state ?? NOTHING_WANTED));

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape") {
    want(NOTHING_WANTED);
  }
});

// A first click puts the greatest number or the first name on top, and the next turns the order round.
for (const heading of all(".skills thead th")) {
  const button = Object.assign(document.createElement("button"), { type: "button", textContent: heading.textContent });
  heading.replaceChildren(button);
  button.addEventListener("click", () => {
    const byName = heading.cellIndex === 0;
    const ascending = heading.ariaSort ? heading.ariaSort === "descending" : byName;
    const key = (skill) => JSON.parse(skill.dataset.order)[heading.cellIndex];
    const compare = (a, b) => (typeof key(a) === "string" ? key(a).localeCompare(key(b)) : key(a) - key(b));
    for (const other of heading.parentElement.cells) other.ariaSort = null;
    heading.ariaSort = ascending ? "ascending" : "descending";
    heading.closest("table").append(...all(".skills tbody").sort((a, b) => (ascending ? compare(a, b) : compare(b, a))));
  });
}

const theme = document.getElementById("theme");
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => (document.documentElement.dataset.theme ?? (systemIsDark.matches ? "dark" : "")) === "dark";
const showTheme = () => theme.setAttribute("aria-pressed", isDark());
theme.addEventListener("click", () => {
  document.documentElement.dataset.theme = isDark() ? "light" : "dark";
  showTheme();
});
systemIsDark.addEventListener("change", showTheme);
showTheme();

for (const button of all(".copy")) {
  button.addEventListener("click", async () => {
    const command = button.previousElementSibling;
    try {
      await navigator.clipboard.writeText(command.textContent);
      button.textContent = "Copied";
      setTimeout(() => (button.textContent = "Copy"), 1500);
    } catch {
      // A mail client's preview may withhold the clipboard.
      getSelection().selectAllChildren(command);
    }
  });
}

let openedForPrint = [];
addEventListener("beforeprint", () => {
  openedForPrint = all("details.more:not([open])");
  for (const details of openedForPrint) details.open = true;
});
addEventListener("afterprint", () => {
  for (const details of openedForPrint) details.open = false;
});

for (const control of all("[data-scripted]")) control.hidden = false;
