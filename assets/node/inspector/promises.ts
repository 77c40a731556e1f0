export { default } from '../inspector.ts';
