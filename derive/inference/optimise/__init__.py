"""Maxima and roots, in steps: the one engine behind MLE, MAP, EM, ArgMin and Solve."""
