import { z } from 'zod';
import { answers, type Routes } from './routes.ts';

export const loginRoutes: Routes = async (app, { guard }) => {
  app.post(
    '/api/login',
    {
      config: { access: 'login' },
      schema: {
        tags: ['Login'],
        summary: `Trade the token, or a login link's code, for a browser's ticket`,
        response: answers(z.object({ ticket: z.string() })),
      },
    },
    (request, reply) => {
      const { ticket, cookies } = guard.logIn(request);
      reply.header('set-cookie', cookies);
      return { ticket };
    },
  );

  app.post(
    '/api/logout',
    {
      schema: {
        tags: ['Login'],
        summary: `End a browser's ticket and its cookies`,
        response: answers(z.object({})),
      },
    },
    (request, reply) => void reply.header('set-cookie', guard.logOut(request)).send({}),
  );
};
