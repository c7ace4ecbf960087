// Draws the figures that rendering.py leaves in data-figure. A chart on a hidden tab has no
// width yet, so the observer draws it when it appears.
window.tsunagiCharts = (() => {
  function draw(chart) {
    const { clientWidth: width, clientHeight: height } = chart;
    if (!width || chart.drawnAt === `${width} ${height}`) return;
    chart.drawnAt = `${width} ${height}`;
    const { data, layout } = JSON.parse(chart.dataset.figure);
    const config = { displayModeBar: false, staticPlot: chart.dataset.still === "True" };
    Plotly.react(chart, data, { ...layout, width, height }, config);
  }
  const observer = new ResizeObserver((changes) => changes.forEach(({ target }) => draw(target)));

  return {
    drawIn(root) {
      for (const chart of root.querySelectorAll(".chart")) {
        draw(chart);
        observer.observe(chart);
      }
    },
    releaseIn(root) {
      for (const chart of root.querySelectorAll(".chart")) {
        observer.unobserve(chart);
        Plotly.purge(chart);
      }
    },
  };
})();
