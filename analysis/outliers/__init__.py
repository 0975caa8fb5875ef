"""The possible outliers that the fits of trials found, and what people decide about them."""
