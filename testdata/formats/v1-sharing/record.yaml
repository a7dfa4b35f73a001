apiVersion: v1
binaryData:
  bundle.tgz: H4sIAAAAAAAA/+xaW28buxHO8/4K4uQ1K3PvlyIPqY/TBjlJXCfNQdEWCJeclQhTyy3Jla1W/e8Fd1fS6mbZx4mRnGoAQzI5nBleZubjUFcXr35+dzGasmffjjDGOA7D9hNjvP3pY3/VZukZ9nAYxc8QXov4dtRoQ9Qz/GhdvfWrzx+EnqM/NhUTgEoBYBzntWhu0Z9BTK9AANGgX6Ci4cKgYo4Ip2qELmag5khzA2gMRiMzAQ1Ikymgkgs7gFQMVbICBIx3DNOR4zx/js7ltJYVVEY7zgLR5X9ogWagNJcVWqCKTEHXhAJaIFIaUGjhLFzX3fhzFmhcN66sQREjlRXgx6NkhNFOB1q0qi8FoTCRgoHaUV4TM0ELa70AZie6cI5oYwSmstJg9MhIYY3gstJogf7huusG9Pbib/nF69cX55/QHpMrycAtgZhGgcu4ptKu7OhGqmtQj5DLYMYpXIpmzKsRlVXJx50EDWZjdfI9nC8/v/rlrxf7zJ3y8UgbRQyM5wfkDVnuFPSOVGQM6m7rdvhWIu2G/okY0I7jIn09n0h5PapmnHEyonL6UjWV4VNwFfyr4QpY/l5+pBNgjQDHbdf9RvHxxNx3jNX3ptKGCOE4HypEEBWNtmfzhpsJan3GHyVIKiSIAfUClUpOkZlwjcr2zL1AhDFejZGZWFcjY+sWxLRnDt3Yb1wjWUOVO86XL18c62qIdyrRqG1yfuVmIhvTumHnZFp2BlihDErSCKMRMQjsQWrFtWe7l3ndFECNQKSuxRy5rgY1A+VqzgC5172WYWw40e+fijb6j+ZkKgatX5eO5P8wjLfzvxeEp/z/JPmf1Pxzl3vzNrCczTznmlcs73GBY/Nx3qODVdLUuYOQ2+bqfCOlOAghRAS3yMHyWHItxwbDKsfvGUwnRJnlUAW11NxINc/RxJha52dnExDTUTWmg+B91n3tBx2wCi1BRr4EC22z5tVYgLHNRjXQttUDsLCexf6kv+7eTaarvmFiHDZu5sFVz72RQTtiRkQD+i3M8/6rG6RllGRe1Lp1y6O79Mer8XI+gyksm+wk23xx91QtUUG0zhGhFFqYAmzQWRANa5mWXDTYrHHdDBPytu6HTX7THCFcO3y5KQeNsSqUFDCyOVFVYECPuDyjsjJKCrcWpIKX+4x86GSWx/5uu/VcG5h+M6OPrOyUWCjzPVs4pr/FOvT3f/YKNAigRiqdH94geyY+9ny7B31rh+63ol9T5Jg+RJyCstHA8h2DB459QJwCottgOIEuFiM+rqQCC1i57iLMH9A1QN0d7oppJMsSkXbzOjy6gV5dF26paBh0rok+Xvxycf7pw1VvmzQTUJeSDfZmRgRndlOQAW1QbTtbe9YdBbd67c0SGYnsLVPeVK0FLzoTbNPwzLRXU6tiVfDIkZ4QP4pzSIMy8GMcEy+BksUY4yDK/AT7hZemLEgo9UuIyyhhfoCjJElI6IFPQhaXqU8zB21ksbMlEm+j70pLmBZekuE4gSJKWUQgiOK0ZOCxgoRRUlJSBp4XpdTPwowRQkkSFQlOcZZQFkWpgzZSWpsGVXdH31REPCgTVvphnFKfpGVaJEmMCRRpWBZ+VobUT6IQkzCIUxrGAFnGcJLhzPe9pGDltiItG0W3dGCWYkqzLPBImQS0xFmU+Sllfhww8EgGMQ0t6EtxkPiASxZ7Psm8JMvKFPuBjZPXjTZyyv/d+vSmdEayKC3ADwkuyjKKaZCG1CN+CBnQyPc9TKLQp34CSRqlNE1igCAtUlr6BWSQOgOEsb0LWRp5YVGQNA1I6nklzgKMvSzMiiIqvDiNSIEzTIs0juMkTMAPCAtC8ElGAkjgd3c/Onxyh1yPoyP4H4desoX/w8A/4f8nx/8zz2HEEBsl9wHJHC3amP2f//Y3hPMWtb4jtTMFQ5ZDSVVJMwSWS0+HkZFSXHMzKkVzS5mFBroptOGmMZAjxjUpRIskBSlA9MNtMjlb3Tz2XTcsw7RF0ixHP1kU/1MfAja53WVkHgYIe7dpbt0+wQ+X5v+C7swpA77H0BH/9wMcbPl/hLF38v+n9n8LKfb46Mzv/X3wLHC3x7ceqWDGbU0/RxBFNIxpQhOcxj6zDv4dRYXDwUDXQHNnoySxbLLUouMdWZY6yHQF5RrTDldwWdNYdT6kYsEUL83PYIDaENspmEoGOYJqGT576N11UmXh87kCYuAK2tJG325b3q9LMavyRx+IP9RQvbp887kD3VxWuyyfyDV8uKlA6QmvdyX8SrgZtC5fD5ar0k37Coyaf6heEy4aBX2Xso1vKgNqRkSOPGxjNh/8P21b+mD1ft/6aSMVGQ8nuMVgiBqDuaOfT0E2Jkd+r62px4owuHtZv7/F8zvru5T+WslpJ8JF21l8KPhQ3rxvwekB0u1TYt8ra3vOiBgs1nF1g2h2oofSoavemuPxdAz/Rxhv5f8Qe/iU/586//c3/T0IYPkmsJW/7gQBP1CCHySWyTLWK3GvJ4fBUv6QtFuGGXR+JTrm/34Srb63/V6Avejk/0/t/2uP7Z6vRtdp+ywy8wowZBkD3vZcLeB3FHRRY/Ai2DqaXr49uQeribudG5XT3e7tkucp8z8m83e0VShdd3xFOuL/XuCHW/5va7wn/39q/1+l+dWd6Ldn+Fo11WZN78iVX5McvSnfS3OpQENljo+4J4bYhQjIPim5GmijuJlvvQFDVUplgUKt+IwLGAPbjypc13W2qqfd6l31IfEvjTTk22OkQxDIdrpUccMpEa59RNsEQsPQuip1TIjqXw3tgBx57xz74wFZr95G+4oDMXRycVsr0Ho9HRuxl5E+R2+qvrGXYE9Vji4Vl3bZz+0r6Iqhu0euyyVWUgfS2lfD1Tz2MfS/xVvzDI73iU50ohOd6AD9bwBIISg9ADIAAA==
data:
  record.yaml: |
    apiVersion: aicr/v1
    kind: Record
    requires:
      - sharing
      - export
    bundle:
      name: fleet
      identity: sha256:61936c8e526247f336b4ba5b2f1c8671ee884da984836a274e06d927eda7e545
      reference: small.tgz
    export:
      deployer: flux
      folder: s
    objects:
      - apiVersion: v1
        kind: ResourceQuota
        namespace: gpu-operator
        name: aicr-critical-pods
      - apiVersion: source.toolkit.fluxcd.io/v1
        kind: HelmRepository
        namespace: flux-system
        name: gpu-operator
        component: gpu-operator
      - apiVersion: v1
        kind: ConfigMap
        namespace: flux-system
        name: gpu-operator-defaults
        component: gpu-operator
      - apiVersion: v1
        kind: ConfigMap
        namespace: flux-system
        name: gpu-operator-site
        component: gpu-operator
      - apiVersion: helm.toolkit.fluxcd.io/v2
        kind: HelmRelease
        namespace: flux-system
        name: gpu-operator
        component: gpu-operator
  site.yaml: |
    apiVersion: aicr/v1
    kind: Site
    sharing:
      - nodes: pool=a100
        mig: all-balanced
      - nodes: pool=l4
        timeSlicing: 4
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    aicr/managed: "true"
  name: aicr-record
  namespace: flux-system
