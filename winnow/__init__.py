"""The site: settings, URLs, the embedded services, `serve` and `demo`."""
