"""Read spam complaints, and group them into campaigns of similar messages.

`read` parses complaints, and `open_store` keeps and groups them. Only `__all__` is public.
"""

from retold.api.mail import Store, open_store, read
from retold.results.mail import Added, Campaign, Complaint, Found, Similar

__all__ = ["Added", "Campaign", "Complaint", "Found", "Similar", "Store", "open_store", "read"]
