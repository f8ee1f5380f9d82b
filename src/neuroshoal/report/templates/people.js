// Searching and sorting the table of people.
for (const section of document.querySelectorAll("#people")) {
  const body = section.querySelector("tbody");
  const search = section.querySelector("input");
  const rows = [...body.rows].map((element) => {
    const cells = [...element.cells].map((cell) => cell.textContent);
    return { element, cells, text: cells.join(" ").toLowerCase() };
  });

  const filter = () => {
    const words = search.value.toLowerCase().split(/\s+/);
    const limit = Number(section.dataset.limit);
    let found = 0;
    for (const row of rows) {
      const matches = words.every((word) => row.text.includes(word));
      found += matches;
      row.element.hidden = !matches || found > limit;
    }
    const cut = found > limit ? `; the first ${limit} are shown` : "";
    section.querySelector("output").value = `${found} of ${rows.length} rows${cut}`;
  };
  search.addEventListener("input", filter);
  filter();

  const { compare } = new Intl.Collator("en", { numeric: true });
  const headers = [...section.querySelectorAll("th")];
  headers.forEach((header, column) => {
    header.addEventListener("click", () => {
      const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      headers.forEach((other) => other.removeAttribute("aria-sort"));
      header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      rows.sort(({ cells: { [column]: a } }, { cells: { [column]: b } }) => {
        return !a - !b || sign * compare(a, b); // empty cells stay last
      });
      body.replaceChildren(); // moving thousands of rows within a live table is slow
      filter();
      for (const row of rows) body.append(row.element);
    });
  });
}
