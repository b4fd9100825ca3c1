// Starts a report that has only its overview, and no other script.

route(() => {});
