export interface VersionReason {
  readonly kind:
    | 'first'
    | 'adopted'
    | 'content-changed'
    | 'requested'
    | 'settings-changed'
    | 'columns-changed'
    | 'history-lost'
    | 'compacted'
    | 'erased'
    | 'repaired';
  readonly message: string;
}
