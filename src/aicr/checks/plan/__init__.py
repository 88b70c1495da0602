"""`aicr plan`: what differs between two bundles, and what that disrupts."""
