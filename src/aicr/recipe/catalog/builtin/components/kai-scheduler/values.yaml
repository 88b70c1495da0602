# The gang-scheduling check submits to default-queue.
defaultQueue: {createDefaultQueue: true}
postCleanup: {enabled: false}
