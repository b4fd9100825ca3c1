// For a report that has no views of its own.

route(() => {});
