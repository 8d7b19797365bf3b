// Shows the frame that belongs to a widget's controls. frames.py writes the markup.
addEventListener("DOMContentLoaded", () => {
  for (const widget of document.querySelectorAll(".course-widget")) {
    const frames = widget.dataset.frames.split(" ");
    const controls = [...widget.querySelectorAll("[data-size]")];
    const show = () => {
      const index = controls.reduce((sum, c) => sum * c.dataset.size + Number(c.value), 0);
      widget.querySelector("img").src = frames[index];
      for (const slider of controls.filter((control) => control.dataset.labels)) {
        const label = JSON.parse(slider.dataset.labels)[slider.value];
        slider.nextElementSibling.textContent = label;
        slider.setAttribute("aria-valuetext", label);
      }
    };
    // The frames are fetched only for a reader who reaches for the controls.
    const preload = () => frames.forEach((frame) => (new Image().src = frame));
    widget.addEventListener("focusin", preload, { once: true });
    widget.addEventListener("input", show);
    show();
  }
});
