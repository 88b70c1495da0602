"""Checks that need no cluster: check, recipe validate, plan and upgrade-check."""
