// Sends files as soon as they are dropped, and takes a near match at a click.

document.querySelector("#upload input[type=file]")?.addEventListener("change", (event) => {
  event.stopImmediatePropagation(); // the theme's own listener expects its own widget around a file input
  if (!event.target.files.length) return;
  document.getElementById("upload-state").textContent = "Reading and checking \u2026";
  event.target.form.submit();
}, { capture: true });

for (const button of document.querySelectorAll("#names .suggestion")) {
  button.addEventListener("click", () => {
    button.closest("tr").querySelector("input[name=new]").value = button.value;
  });
}

document.querySelector("#choices select[name=kind]")?.addEventListener("change", (event) => event.target.form.submit());
