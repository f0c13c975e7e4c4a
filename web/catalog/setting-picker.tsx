import type { ComponentProps, ReactNode } from 'react';
import { Picker } from '../parts/picker.tsx';
import { useMayAct } from '../role.ts';

/** A picker that only shows its value to someone who may not change it. */
export function SettingPicker<Value extends string>(props: ComponentProps<typeof Picker<Value>>): ReactNode {
  const mayAct = useMayAct();
  return <Picker {...props} isDisabled={!mayAct || props.isDisabled} />;
}
