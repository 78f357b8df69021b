// Draw each chart when it first comes into view, since a folded one has no width until it is opened.
const watcher = new IntersectionObserver(
  entries => {
    for (const { target } of entries.filter(entry => entry.isIntersecting)) {
      watcher.unobserve(target);
      const { data, layout, config } = JSON.parse(target.firstElementChild.textContent);
      Plotly.newPlot(target, data, layout, { ...config, responsive: true });
    }
  },
  { rootMargin: "600px" },
);
document.querySelectorAll(".chart").forEach(chart => watcher.observe(chart));
