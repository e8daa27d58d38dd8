"""How estimators are found and judged: moments, information, risk and large samples."""
