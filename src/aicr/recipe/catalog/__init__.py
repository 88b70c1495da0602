"""The registry, overlays, mixins and profiles that recipes are made from."""
