// Draw the page, and follow the theme.
"use strict";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
prefersDark.addEventListener("change", repaintCharts);
byId("theme").onclick = () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : prefersDark.matches;
  dataset.theme = isDark ? "light" : "dark";
  repaintCharts();
};

showOverview();
showFindings();
showRuns();
showCurves();
showFrontier();
showTimes();
showPrecision();
selection.replace(runsToStartWith());
