import console from '../../console.ts';
import { defineGlobals } from '../define.ts';

defineGlobals({ console });
