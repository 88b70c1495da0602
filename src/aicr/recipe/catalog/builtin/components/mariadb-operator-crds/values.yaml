# The chart has nothing to set, but recipes name this file.
{}
