import { constants } from './internal/fs/constants.ts';
import { dlopen, errno, priority, signals } from './internal/os/constants.ts';

export default Object.freeze({ ...dlopen, ...errno, ...priority, ...signals, ...constants });
