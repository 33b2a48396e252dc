"""Every formula the product reports. Plain Python; positive always means FAIL."""
