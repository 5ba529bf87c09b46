// Not a module: it must run before the first paint, or the other theme would flash.
document.documentElement.dataset.theme = localStorage.getItem("firsthit:theme") ?? "";
