// The browser's half of chart.py: draw the widget's current figure, and report clicks and lassos.

const PATIENCE = 10_000; // milliseconds after which the next chart stops waiting for another's kernel

// Return plotly.js. JupyterLab usually has it already; if not, one chart asks its kernel on behalf of all.
function plotly(model) {
  if (window.Plotly) return Promise.resolve(window.Plotly);
  const loading = (window.zslKitPlotly ??= { askedAt: -Infinity });
  loading.done ??= new Promise((resolve) => (loading.finish = resolve));
  if (performance.now() - loading.askedAt > PATIENCE) {
    loading.askedAt = performance.now();
    model.on("msg:custom", async (_, [script]) => {
      if (!window.Plotly) await import(URL.createObjectURL(new Blob([script], { type: "text/javascript" })));
      loading.finish(window.Plotly);
    });
    model.send({ event: "script" });
  }
  return loading.done;
}

function render({ model, el }) {
  const chart = el.appendChild(document.createElement("div"));
  const ready = plotly(model);
  let queue = ready, drawn = null, listening = false, inView = false;

  function listen() {
    const keys = (points) => points.map((point) => point.customdata).filter((key) => key !== undefined);
    const send = (event, points) => model.send({ event, keys: keys(points) });
    chart.on("plotly_click", ({ points }) => send("click", points.slice(0, 1)));
    // plotly also reports a selection when a redraw removes the outline. Only the user's has one.
    chart.on("plotly_selected", (lasso) => (lasso?.lassoPoints || lasso?.range) && send("select", lasso.points));
    chart.on("plotly_deselect", () => send("select", []));
    // A page has few WebGL contexts. A map that loses its own is drawn afresh once it is in view.
    chart.on("plotly_webglcontextlost", () => {
      drawn = "lost";
      if (inView) setTimeout(redraw, 500);
    });
    listening = true;
  }

  async function draw() {
    const Plotly = await ready, spec = model.get("spec"), width = el.clientWidth;
    if (!spec || !width || drawn === spec + width) return; // a hidden chart waits until it has a width
    const figure = JSON.parse(spec);
    figure.layout.width = width;
    if (drawn === "lost") {
      Plotly.purge(chart);
      chart.textContent = "";
      listening = false;
    }
    drawn = spec + width;
    chart.ariaBusy = "true";
    await Plotly.react(chart, figure);
    if (!listening) listen();
    chart.ariaBusy = null;
  }

  // One drawing at a time, and always of the newest figure.
  const redraw = () => (queue = queue.then(draw).catch(failed));
  const failed = (error) => {
    drawn = "lost";
    chart.textContent = `The chart could not be drawn. ${error}`;
  };
  const resized = new ResizeObserver(redraw);
  const shown = new IntersectionObserver((entries) => {
    inView = entries.at(-1).isIntersecting;
    if (inView) redraw();
  });
  el.style.cssText = "width: 100%; overflow: hidden";
  resized.observe(el);
  shown.observe(el);
  model.on("change:spec", redraw);

  return () => {
    model.off("change:spec", redraw);
    resized.disconnect();
    shown.disconnect();
    queue.then(() => window.Plotly.purge(chart));
  };
}

// The script can travel while the kernel is still working out the first figure.
export default { initialize: ({ model }) => void plotly(model), render };
