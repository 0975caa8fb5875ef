// Draws a page's plots, follows its job, and applies a choice as soon as it is made.

const POLL_MILLISECONDS = 700;

function drawFigures() {
  const dark = document.documentElement.classList.contains("dark");
  for (const holder of document.querySelectorAll(".winnow-page figure")) {
    const { data, layout } = JSON.parse(holder.querySelector("script").textContent);
    for (const axis of [layout.xaxis, layout.yaxis]) axis.gridcolor = dark ? "#374151" : "#e5e7eb";
    const theme = {
      paper_bgcolor: "rgba(0,0,0,0)",
      plot_bgcolor: "rgba(0,0,0,0)",
      font: { family: "Inter, sans-serif", size: 12, color: dark ? "#d1d5db" : "#374151" },
      margin: { l: 50, r: 15, t: 55, b: 45 },
    };
    // Plotly's share button would send a programme's data to an outside service.
    const config = { responsive: true, displaylogo: false, showSendToCloud: false };
    Plotly.newPlot(holder, data, { ...theme, ...layout }, config);
  }
}

async function followJob(box) {
  try {
    const job = await (await fetch(box.dataset.url)).json();
    if (!job.open) return location.reload();
    document.getElementById("job-step").textContent = job.step || "Waiting for a worker";
    document.getElementById("job-progress").value = job.progress;
  } catch {
    document.getElementById("job-step").textContent = "The server does not answer. Trying again.";
  }
  setTimeout(followJob, POLL_MILLISECONDS, box);
}

// Plotly's script is large, so the page answers to choices before it has arrived.
document.addEventListener("DOMContentLoaded", drawFigures);
if (document.getElementById("job")) followJob(document.getElementById("job"));
for (const select of document.querySelectorAll(".winnow-page .chooser select")) {
  select.addEventListener("change", () => select.form.submit());
}
