// Search, filters, the theme and copying. The page reads whole without any of this.
"use strict";

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const comparable = (text) => text.normalize("NFKC").toLowerCase();

const search = document.getElementById("search");
const kind = document.getElementById("kind");
const statusButtons = all(".filters button");
const texts = new Map(all("[data-item]").map((item) => [item, comparable(item.textContent)]));
let wantedStatus = "";

function filter() {
  const words = comparable(search.value).split(/\s+/).filter(Boolean);
  const wantedKind = kind ? kind.value : "";
  const fits = (wanted, value) => !wanted || !value || wanted === value;
  for (const [item, text] of texts) {
    const chosen = fits(wantedStatus, item.dataset.status) && fits(wantedKind, item.dataset.kind);
    item.hidden = !(chosen && words.every((word) => text.includes(word)));
  }
  for (const list of all("[data-list]")) {
    list.querySelector(".none").hidden = all("[data-item]", list).some((item) => !item.hidden);
  }
  for (const button of statusButtons) button.setAttribute("aria-pressed", button.value === wantedStatus);
  const narrowed = Boolean(words.length || wantedStatus || wantedKind);
  document.body.classList.toggle("searching", words.length > 0);
  document.body.classList.toggle("narrowed", narrowed);
  for (const more of all("#change .more")) more.open = narrowed;
  for (const more of all(".skills .more")) more.open = words.length > 0;
  const shown = [...texts.keys()].filter((item) => !item.hidden).length;
  const told = words.length ? `${shown} of ${texts.size} items match “${search.value.trim()}”.` : "";
  document.getElementById("matches").textContent = told;
}

search.addEventListener("input", () => {
  filter();
  window.scrollTo(0, 0);
});
kind?.addEventListener("change", filter);
for (const button of statusButtons) {
  button.addEventListener("click", () => {
    wantedStatus = button.value === wantedStatus ? "" : button.value;
    filter();
  });
}

document.addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== search && !event.ctrlKey && !event.metaKey) {
    event.preventDefault();
    search.focus();
  } else if (event.key === "Escape" && document.body.classList.contains("narrowed")) {
    search.value = wantedStatus = "";
    if (kind) kind.value = "";
    filter();
  }
});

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
filter();
