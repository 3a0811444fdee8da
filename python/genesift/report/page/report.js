"use strict";

/** Lets a table sort and filter. `alsoMatches(row, word)` may keep a row that lacks the word. */
function enliven(box, alsoMatches = () => false) {
  const body = box.querySelector("tbody");
  const rows = [...body.rows];
  const heads = [...box.querySelectorAll("th")];
  const collator = new Intl.Collator("en", { numeric: true });

  heads.forEach((head, column) => {
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    const isNumber = head.classList.contains("number");
    const number = (text) => Number(text.replace("Cluster ", "").replace("inf", "Infinity"));
    const compare = isNumber ? (a, b) => number(a) - number(b) : collator.compare;
    button.addEventListener("click", () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      heads.forEach((other) => other.removeAttribute("aria-sort"));
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const keyed = rows.map((row) => [row.cells[column].textContent.trim(), row]);
      // Empty cells come last in either direction.
      keyed.sort(([a], [b]) => (a && b ? sign * compare(a, b) : !a - !b));
      body.append(...keyed.map(([, row]) => row));
    });
  });

  box.querySelector("input")?.addEventListener("input", (event) => {
    const word = event.target.value.trim().toLowerCase();
    const holds = (cell) => cell.textContent.toLowerCase().includes(word);
    for (const row of rows) row.hidden = !([...row.cells].some(holds) || alsoMatches(row, word));
    const kept = rows.filter((row) => !row.hidden).length;
    box.querySelector("output").value = word ? `${kept.toLocaleString("en")} found.` : "";
  });
}

for (const box of document.querySelectorAll(".table:not(.browser *)")) enliven(box);

// A cell that is cut short shows all of itself when pointed at.
document.addEventListener("pointerover", ({ target }) => {
  if (target.matches("td") && target.scrollWidth > target.clientWidth) target.title = target.textContent;
});

document.addEventListener("click", ({ target }) => {
  target.closest(".figures svg")?.classList.toggle("enlarged");
  if (!target.matches(".save")) return;
  const svg = new XMLSerializer().serializeToString(target.closest("figure").querySelector("svg"));
  const link = document.createElement("a");
  link.href = `data:image/svg+xml;charset=utf-8,${encodeURIComponent(svg)}`;
  link.download = target.dataset.name;
  link.click();
});
