version: v2
clean: true
plugins:
  - local: protoc-gen-ts_proto
    out: libs/api/src/generated
    strategy: all
    opt:
      - outputServices=nice-grpc
      - outputServices=generic-definitions
      - useExactTypes=false
      - useDuration=string
      - stringEnums=true
      - enumsAsLiterals=true
      - removeEnumPrefix=false
      - exportCommonSymbols=false
      - importSuffix=.ts
      - annotateFilesWithVersion=false
