"""Voice measures and motor UPDRS forecasts, on the device."""
