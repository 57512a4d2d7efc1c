// Zooms the dominator tree: the block that was clicked fills the width.
for (const tree of document.querySelectorAll(".tree")) {
  const read = (block, name) => Number(block.style.getPropertyValue(name));
  tree.addEventListener("click", (event) => {
    const chosen = event.target.closest("button");
    if (!chosen) return;
    const from = read(chosen, "--left"), span = read(chosen, "--width");
    tree.style.setProperty("--from", from);
    tree.style.setProperty("--span", span);
    for (const block of tree.children) {
      const left = read(block, "--left");
      const overlap = Math.min(left + read(block, "--width"), from + span) - Math.max(left, from);
      block.hidden = overlap < 1e-9;
    }
    tree.nextElementSibling.textContent = chosen.title;
  });
}
