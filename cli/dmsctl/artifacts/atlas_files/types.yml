# Atlas's types. An attribute is its type, then any of: required, unique, owned, searched (by the text search),
# exact (not split into words), and indexed (in the graph as well as in Solr, which slows each write).
# Atlas takes in a changed type only if `version` is higher than the one that it has.
version: "1.1"

enums:
  atlas_operation: >-
    OTHERS PURGE EXPORT IMPORT IMPORT_DELETE_REPL TYPE_DEF_CREATE TYPE_DEF_UPDATE TYPE_DEF_DELETE SERVER_START
    SERVER_STATE_ACTIVE
  AtlasGlossaryTermRelationshipStatus: DRAFT ACTIVE DEPRECATED OBSOLETE OTHER

entities:
  # Atlas's code and its UI look for these by name.
  Referenceable:
    qualifiedName: string required unique searched
  Asset(Referenceable):
    name: string required exact searched
    description: string searched
    owner: string exact searched
    audience: string exact
  DataSet(Asset): {}
  Process(Asset):
    inputs: array<DataSet>
    outputs: array<DataSet>
  __internal: {}
  __AtlasUserProfile(__internal):
    name: string required unique
    fullName: string
    savedSearches: array<__AtlasUserSavedSearch> owned
  __AtlasUserSavedSearch(__internal):
    name: string required
    ownerName: string required
    searchType: string required indexed
    uniqueName: string required unique
    searchParameters: string required
    uiParameters: string
  __AtlasAuditEntry(__internal):
    userName: string required indexed
    operation: atlas_operation required indexed
    startTime: date required indexed
    endTime: date indexed
    clientId: string indexed
    params: string indexed
    result: string
    resultCount: long indexed
  AtlasServer:
    name: string required indexed
    displayName: string required
    fullName: string required unique
    urls: array<string>
    additionalInfo: map<string,string>
  __ExportImportAuditEntry(__internal):
    userName: string indexed
    operation: string required indexed
    sourceServerName: string indexed
    targetServerName: string indexed
    operationParams: string
    operationStartTime: long required indexed
    operationEndTime: long indexed
    resultSummary: string
  __AtlasMetricsStat(__internal):
    metricsId: string required unique
    metrics: string
    collectionTime: long indexed
    timeToLiveMillis: long indexed
  AtlasGlossaryCategory(__internal): &glossary_part
    qualifiedName: string required unique
    name: string required indexed
    shortDescription: string
    longDescription: string
    additionalAttributes: map<string,string>
  AtlasGlossary(__internal): {<<: *glossary_part, language: string, usage: string}
  AtlasGlossaryTerm(__internal): {<<: *glossary_part, examples: array<string>, abbreviation: string, usage: string}

  # The platform's own. A file only names its collection: with an edge, the collection's page would load every file.
  hdfs_collection(DataSet): &in_hdfs
    collection: string exact
    catalogued: date
  hdfs_file(DataSet): {<<: *in_hdfs, size: long, modified: date}
  ckan_dataset(DataSet):
    title: string searched
    url: string
    organization: string exact searched
    private: boolean
    licence: string exact
    keywords: string searched
    resources: string searched
    modified: date
    catalogued: date
  transfer(Process): {source: string searched, target: string searched, files: long, size: long, finished: date}
  transfer_place(DataSet): {} # a side of a transfer that the catalogue does not hold
  dms_probe(Referenceable): {}
  __dms_bookmark(__internal):
    qualifiedName: string required unique
    store: string
    position: long

# An end is its type, its attribute and any of: single, legacy. Unless it is an association, the first contains the second.
relationships:
  dataset_process_inputs:
    {category: AGGREGATION, ends: [Process inputs legacy, DataSet inputToProcesses], tags: TWO_TO_ONE}
  process_dataset_outputs:
    {category: AGGREGATION, ends: [Process outputs legacy, DataSet outputFromProcesses], tags: ONE_TO_TWO}
  __AtlasUserProfile_savedsearches:
    {category: COMPOSITION, ends: [__AtlasUserProfile savedSearches legacy, __AtlasUserSavedSearch userProfile single]}
  AtlasGlossaryTermAnchor: {category: COMPOSITION, ends: [AtlasGlossary terms, AtlasGlossaryTerm anchor single]}
  AtlasGlossaryCategoryAnchor:
    {category: COMPOSITION, ends: [AtlasGlossary categories, AtlasGlossaryCategory anchor single]}
  AtlasGlossaryCategoryHierarchyLink:
    category: AGGREGATION
    ends: [AtlasGlossaryCategory childrenCategories, AtlasGlossaryCategory parentCategory single]
  AtlasGlossaryTermCategorization:
    category: AGGREGATION
    ends: [AtlasGlossaryCategory terms, AtlasGlossaryTerm categories]
    attributes: &judged {description: string, status: AtlasGlossaryTermRelationshipStatus}
  AtlasGlossaryRelatedTerm: &between_terms
    category: ASSOCIATION
    ends: [AtlasGlossaryTerm seeAlso, AtlasGlossaryTerm seeAlso]
    attributes: &sourced {<<: *judged, expression: string, steward: string, source: string}
  AtlasGlossarySemanticAssignment:
    category: ASSOCIATION
    ends: [AtlasGlossaryTerm assignedEntities, Referenceable meanings]
    tags: ONE_TO_TWO
    attributes: {<<: *sourced, confidence: int, createdBy: string}
  AtlasGlossarySynonym: {<<: *between_terms, ends: [AtlasGlossaryTerm synonyms, AtlasGlossaryTerm synonyms]}
  AtlasGlossaryAntonym: {<<: *between_terms, ends: [AtlasGlossaryTerm antonyms, AtlasGlossaryTerm antonyms]}
  AtlasGlossaryPreferredTerm:
    {<<: *between_terms, ends: [AtlasGlossaryTerm preferredTerms, AtlasGlossaryTerm preferredToTerms]}
  AtlasGlossaryReplacementTerm:
    {<<: *between_terms, ends: [AtlasGlossaryTerm replacedBy, AtlasGlossaryTerm replacementTerms]}
  AtlasGlossaryTranslation:
    {<<: *between_terms, ends: [AtlasGlossaryTerm translatedTerms, AtlasGlossaryTerm translationTerms]}
  AtlasGlossaryIsARelationship: {<<: *between_terms, ends: [AtlasGlossaryTerm classifies, AtlasGlossaryTerm isA]}
  AtlasGlossaryValidValue:
    {<<: *between_terms, ends: [AtlasGlossaryTerm validValuesFor, AtlasGlossaryTerm validValues]}
