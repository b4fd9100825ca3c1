"""Links two editions unit by unit, and keeps people's decisions about those links."""
