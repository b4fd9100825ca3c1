"""Groups spam complaints into campaigns, in a store on disk or in Redis."""
