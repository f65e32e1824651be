"""From nginx's and Apache's access logs to hits."""
