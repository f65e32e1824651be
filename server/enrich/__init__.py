"""What a URL, a referrer and a user agent say. Pure: no network and no clock."""
