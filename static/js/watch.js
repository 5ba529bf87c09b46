// A page that follows the project asks for nothing while nobody can see it.

document.addEventListener("htmx:before:request", (event) => {
  if (document.hidden && event.detail.ctx.sourceElement.id === "watch") event.preventDefault();
});
