fullnameOverride: mariadb-operator
# They come from mariadb-operator-crds.
crds: {enabled: false}
