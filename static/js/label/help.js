// The guidelines and the list of keys.

export const openKeys = () => document.getElementById("keys").showModal();

export function openGuide() {
  document.getElementById("guide-text").dispatchEvent(new Event("wanted"));
  document.getElementById("guide").showModal();
}
