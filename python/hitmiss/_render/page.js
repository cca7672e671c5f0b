// The block keeps these names from the rest of a notebook.
{
  const buttonIn = (element) => {
    const button = document.createElement("button");
    button.type = "button";
    button.append(...element.childNodes);
    return element.appendChild(button);
  };

  const sortOnClick = (th) => {
    buttonIn(th);
    th.onclick = () => {
      const sign = th.getAttribute("aria-sort") === "ascending" ? -1 : 1;
      for (const other of th.parentNode.cells) other.removeAttribute("aria-sort");
      th.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
      const body = th.closest("table").tBodies[0];
      const words = new Intl.Collator(undefined, {numeric: true});
      body.append(...[...body.rows].sort((first, second) => {
        const a = first.cells[th.cellIndex], b = second.cells[th.cellIndex];
        if (a.className === "text") return sign * words.compare(a.textContent, b.textContent);
        const x = a.dataset.value, y = b.dataset.value;
        return x && y ? sign * (x - y) : !x - !y;
      }));
    };
  };

  // A heat map is one stop for the Tab key, and the arrows move among its cells.
  const takeKeys = (cell, open) => {
    const cells = [...cell.parentNode.querySelectorAll("[data-examples]")];
    const place = cells.indexOf(cell);
    cell.setAttribute("role", "button");
    cell.tabIndex = place ? -1 : 0;
    cell.onfocus = () => cells.forEach((each) => { each.tabIndex = each === cell ? 0 : -1; });
    cell.onkeydown = (event) => {
      const inColumn = (each) => each.getAttribute("x") === cell.getAttribute("x");
      const act = {
        "Enter": open,
        " ": open,
        "ArrowLeft": () => cells[place - 1]?.focus(),
        "ArrowRight": () => cells[place + 1]?.focus(),
        "ArrowUp": () => cells.slice(0, place).findLast(inColumn)?.focus(),
        "ArrowDown": () => cells.slice(place + 1).find(inColumn)?.focus(),
      }[event.key];
      if (!act) return;
      event.preventDefault();
      act();
    };
  };

  const showOnClick = (report, section) => {
    const lists = [...section.querySelectorAll("details")];
    const dialog = report.querySelector("dialog");
    dialog.querySelector("button").onclick = () => dialog.close();
    dialog.onclick = (event) => { if (event.target === dialog) dialog.close(); };
    for (const source of report.querySelectorAll("[data-examples]")) {
      const list = lists[source.dataset.examples], isCell = source.matches("rect");
      const control = isCell ? source : buttonIn(source);
      const open = () => {
        const [summary, rows] = list.children;
        dialog.querySelector("h2").textContent = dialog.ariaLabel = summary.textContent;
        dialog.querySelector("header").nextElementSibling.replaceWith(rows.cloneNode(true));
        // The dialog gives the focus back to what had it.
        control.focus({preventScroll: true});
        dialog.showModal();
      };
      if (isCell) takeKeys(source, open);
      control.setAttribute("aria-haspopup", "dialog");
      const row = source.closest("tr");
      const target = row?.querySelectorAll("[data-examples]").length === 1 ? row : source;
      target.classList.add("opens");
      target.onclick = open;
      list.hidden = true;
      report.querySelectorAll(".needs-script").forEach((each) => { each.hidden = false; });
    }
    section.hidden = lists.every((list) => list.hidden);
  };

  for (const report of document.querySelectorAll(".hitmiss:not([data-ready])")) {
    report.dataset.ready = "";
    report.querySelectorAll(".sortable th").forEach(sortOnClick);
    const section = report.querySelector(".examples");
    if (section) showOnClick(report, section);
  }
}
